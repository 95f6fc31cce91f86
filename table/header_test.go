package table_test

import (
	"testing"

	"github.com/kernfit/kernfit/table"
)

func TestHeaderAndSeparatorAreFound(t *testing.T) {
	alone := table.Options{NoTarget: true}
	check(t, map[string]reading{
		"none, with labels":  {file: "1.5,a\n2.5,b\n", want: `column1=[1.5 2.5] →column2=["a" "b"]`},
		"none, first sparse": {file: "1,,,a\n2,3,4,b\n5,6,7,a\n", want: `column1=[1 2 5] column2=[NaN 3 6] column3=[NaN 4 7] →column4=["a" "b" "a"]`},
		"none, all text":     {file: "ham\thi\nspam\twin\nham\tyo\n", want: `column1=["ham" "spam" "ham"] →column2=["hi" "win" "yo"]`},
		"none, titled":       {file: "My data\n1.0,2\n3.0,4\n", want: "column1=[1 3] →column2=[2 4]"},
		"none, stray word":   {file: "1.5,2,x\n3,4,5\n6,7,8\n", want: `!line 1, column column3: "x" is not a number`},
		"none, cosine":       {file: "0,1\n0.1,0.99\n", want: "column1=[0 0.1] →column2=[1 0.99]"},
		"all text":           {file: "Messages\ntext,y\nhi,a\nyo,b\n", want: `text=["hi" "yo"] →y=["a" "b"]`},
		"counted":            {file: "0,1,2\n0.5,0.1,1\n0.2,0.7,0\n", want: "0=[0.5 0.2] 1=[0.1 0.7] →2=[1 0]"},
		"counted, labelled":  {file: "0,1,y\n0.5,0.1,a\n0.2,0.7,b\n", want: `0=[0.5 0.2] 1=[0.1 0.7] →y=["a" "b"]`},
		"years":              {file: "2019,2020,y\n5,1,1\n2,7,0\n", want: "2019=[5 2] 2020=[1 7] →y=[1 0]"},
		"NumPy":              {file: "# a y\n1 2\n3 4\n5 6\n", want: "a=[1 3 5] →y=[2 4 6]"},
		"notes as wide":      {file: "Source,lab\nRows,2\n\na,y\n1,2\n3,4\n5,6\n", want: "a=[1 3 5] →y=[2 4 6]"},
		"groups of columns":  {file: "In,,Out\na,b,y\n1,2,3\n4,5,6\n", want: "a=[1 4] b=[2 5] →y=[3 6]"},
		"units row":          {file: "a,y\nkg,m\n1,2\n3,4\n", want: `!line 2, column a: "kg" is not a number`},
		"repeated header":    {file: "a,y\n1,2\na,y\n3,4\n5,6\n", want: "a=[1 3 5] →y=[2 4 6]"},
		"blank then word":    {file: "a,y\n1,p\n\nx,q\n3,p\n5,q\n", want: `!line 4, column a: "x" is not a number`},
		"given":              {"1,2\n3,4\n", "1=[3] →2=[4]", dialect(table.Dialect{Header: "1"})},
		"denied":             {"a,b\nc,d\n", `column1=["a" "c"] →column2=["b" "d"]`, dialect(table.Dialect{Header: "none"})},
		"commas in a column": {"x\n1,5\n2,25\n3\n", "x=[1.5 2.25 3]", alone},
		"prose":              {"text\nhi, you\nno way\nsee you soon\n", `text=["hi, you" "no way" "see you soon"]`, alone},
		"two-word names":     {"full name\nAda King\nAlan Turing\n", `full name=["Ada King" "Alan Turing"]`, alone},
		"lone missing cell":  {"x\n1\n\"\"\n2\n", "x=[1 NaN 2]", alone},
		"headerless German":  {file: "1,5;2,5\n3,5;4,5\n", want: "column1=[1.5 3.5] →column2=[2.5 4.5]"},
		"semicolons in text": {file: "t,y\na;b,1\nc;d,2\n", want: `t=["a;b" "c;d"] →y=[1 2]`},
		"inch marks":         {file: "t,y\n5\" nail,1\n\"a,b\",2\n", want: `t=["5\" nail" "a,b"] →y=[1 2]`},
	})
}
