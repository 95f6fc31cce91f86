package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"
)

// A setter stores a value that is not null in cell j.
type setter func(r *row, j int, v parquet.Value)

func setterOf(t parquet.Type) setter {
	if t.LogicalType() == nil {
		return setPhysical
	}
	switch logical := t.LogicalType().Value.(type) {
	case *parquetformat.DateType:
		return func(r *row, j int, v parquet.Value) {
			r.setTime(j, time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())))
		}
	case *parquetformat.TimestampType:
		unit := int64(logical.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		return func(r *row, j int, v parquet.Value) {
			r.setTime(j, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*unit))
		}
	case *parquetformat.DecimalType:
		return func(r *row, j int, v parquet.Value) { setDecimal(r, j, v, int(logical.Scale)) }
	case *parquetformat.Float16Type:
		return func(r *row, j int, v parquet.Value) {
			r.numbers[j] = halfFloat(binary.LittleEndian.Uint16(v.ByteArray()))
		}
	case *parquetformat.UUIDType:
		return func(r *row, j int, v parquet.Value) {
			b := v.ByteArray()
			r.texts[j] = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *parquetformat.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - logical.BitWidth)
			return func(r *row, j int, v parquet.Value) { setInteger(r, j, v.Uint64()&mask) }
		}
	}
	return setPhysical
}

func setPhysical(r *row, j int, v parquet.Value) {
	const julianDayOf1970 = 2440588
	switch v.Kind() {
	case parquet.Boolean:
		r.texts[j] = strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		r.numbers[j] = float64(v.Int32())
	case parquet.Int64:
		setInteger(r, j, v.Int64())
	case parquet.Int96: // Spark's and Hive's timestamps: nanoseconds into a Julian day
		stamp := v.Int96()
		r.setTime(j, time.Unix(0, stamp.Int64()).UTC().AddDate(0, 0, int(stamp[2])-julianDayOf1970))
	case parquet.Float:
		r.numbers[j] = float64(v.Float())
	case parquet.Double:
		r.numbers[j] = v.Double()
	default:
		r.texts[j] = string(v.ByteArray())
	}
}

// setDecimal stores an integer, or big-endian bytes in two's complement, divided by 10^scale.
func setDecimal(r *row, j int, v parquet.Value, scale int) {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	digits := n.String()
	if r.numbers[j], _ = strconv.ParseFloat(digits+"e"+strconv.Itoa(-scale), 64); scale == 0 {
		r.texts[j] = digits
	}
}
