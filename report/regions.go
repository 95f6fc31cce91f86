package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

const (
	// widestSlice is the most columns at which two are likely to tell much of the story.
	widestSlice = 12
	// A grid has between so many points a side. Outlines are interpolated between them.
	leastSide, mostSide = 30, 110
	mostRings           = 250
	regionOpacity       = 0.16
)

// A plane is a flat view of the space of rows.
type plane struct {
	*chart.Chart
	// xs and ys place the shown rows, and ringXs and ringYs the support vectors.
	xs, ys, ringXs, ringYs []float64
	// predict gives the model's answer at points of the plane, or nil if it has none.
	predict func(ctx context.Context, xs, ys []float64) (*model.Prediction, error)
	caption string
}

// addRegions shows where a classifier gives which answer, or where a detector finds rows normal.
func (s *study) addRegions(ctx context.Context) (err error) {
	var view *plane
	columns := s.along()
	if s.options.Columns == nil && (s.input.Width > widestSlice || s.readsText()) {
		columns = nil
	}
	switch {
	case len(columns) == 1:
		return s.addProfile(ctx, columns[0])
	case len(columns) == 2:
		view, err = s.slice(ctx, columns)
	case !s.precomputed():
		view, err = s.project(ctx)
	}
	if view == nil {
		return err
	}
	field, p, err := s.survey(ctx, view)
	if err != nil {
		return err
	}
	if s.task == model.Novelty {
		s.drawNormal(view, field, p)
		return nil
	}
	title, caption := "The classes", "Dots are rows, by their true class."
	if s.Scores == nil {
		caption = "Dots are rows, by their predicted class."
	}
	if p != nil {
		title, caption = "Decision regions", caption+" The tint is the model's answer."
		s.drawRegions(view.Chart, field, p)
	}
	groups := each(s.shown, func(i int) int { return s.styleOf[s.class[i]] })
	if len(s.styles) > mostClassStyles {
		caption += fmt.Sprintf(" Only the %d commonest classes have colours.", mostClassStyles)
	}
	view.drawRings()
	view.Dots(view.xs, view.ys, groups, s.styles...)
	if len(s.styles) > chart.Colours {
		s.tagClasses(view, groups)
	}
	s.add("regions", title, view.Chart, caption, view.caption, s.ringCaption(view), s.sampled(view.Chart, view.xs, view.ys))
	return nil
}

// readsText reports whether the model takes free text, which has no typical value to hold it at.
func (s *study) readsText() bool {
	categories := 0
	if p, ok := model.As[*pipeline.Model](s.model); ok {
		categories = len(p.Transforms[0].(*prep.Encoding).Categories)
	}
	return len(s.input.Text) > categories
}

// survey predicts a grid over the plane.
func (s *study) survey(ctx context.Context, view *plane) (chart.Field, *model.Prediction, error) {
	side := min(mostSide, max(leastSide, int(math.Sqrt(float64(s.affordable())))))
	field := chart.Field{Xs: view.X.Steps(side), Ys: view.Y.Steps(side)}
	if view.predict == nil {
		return field, nil, nil
	}
	p, err := view.predict(ctx, slices.Repeat(field.Xs, side), each(upTo(side*side), func(i int) float64 { return field.Ys[i/side] }))
	return field, p, err
}

func (s *study) drawRegions(c *chart.Chart, field chart.Field, p *model.Prediction) {
	border := chart.Style{Colour: chart.Faded(chart.Ink, 0.3), Thin: true}
	for k := range p.Classes {
		if s.styleOf[k] >= mostClassStyles || !slices.Contains(p.Class, k) {
			continue
		}
		field.Values = each(upTo(p.Rows), func(i int) float64 { return lead(p, i, k) })
		c.Region(field, 0, chart.Style{Colour: chart.Faded(s.styles[s.styleOf[k]].Colour, regionOpacity)})
		if len(p.Classes) > 2 {
			c.Contour(field, border, 0)
		} else if k == 1 {
			c.Contour(field, chart.Style{Name: "boundary", Colour: chart.Ink, Thin: true}, 0)
		}
	}
	if s.hasMargins() {
		field.Values = p.Score
		c.Contour(field, marginStyle, -1, 1)
	}
}

// hasMargins reports whether scores of −1 and 1 are the margins of a support vector machine.
func (s *study) hasMargins() bool {
	_, machine := model.As[*svm.Classifier](s.model)
	return machine && len(s.prediction.Classes) == 2
}

// lead is positive where row i gets class k, and negative elsewhere. Its size is the distance
// from the best other class, so that it passes smoothly through 0 where the highest score wins.
func lead(p *model.Prediction, i, k int) float64 {
	n, size := len(p.Classes), 1.0
	scores := p.Probabilities
	if scores == nil {
		scores = p.ClassScores
	}
	if scores != nil {
		best := math.Inf(-1)
		for other, score := range scores[i*n : (i+1)*n] {
			if other != k {
				best = max(best, score)
			}
		}
		size = math.Abs(scores[i*n+k] - best)
	} else if p.Score != nil {
		size = math.Abs(p.Score[i])
	}
	if p.Class[i] == k {
		return max(size, math.SmallestNonzeroFloat64)
	}
	return -size
}

// tagClasses names each class in its midst, since colours repeat.
func (s *study) tagClasses(view *plane, groups []int) {
	const height, letter = 0.06, 0.02 // of a tag, as shares of the axes
	var tags [][2]float64
	for k, style := range s.styles[:min(len(s.styles), mostClassStyles)] {
		members := slices.DeleteFunc(upTo(len(groups)), func(i int) bool { return groups[i] != k })
		x, y := median(pick(view.xs, members)), median(pick(view.ys, members))
		covers := func(tag [2]float64) bool {
			width := letter * float64(min(12, len(style.Name)+1))
			return math.Abs(tag[0]-x) < width*(view.X.Max-view.X.Min) && math.Abs(tag[1]-y) < height*(view.Y.Max-view.Y.Min)
		}
		if view.X.Holds(x) && view.Y.Holds(y) && !slices.ContainsFunc(tags, covers) {
			view.Tag(x, y, style.Name)
			tags = append(tags, [2]float64{x, y})
		}
	}
}

func (view *plane) drawRings() {
	if view.ringXs != nil {
		view.Dots(view.ringXs, view.ringYs, nil, chart.Style{Name: "support vector", Colour: chart.Ink, Shape: chart.Ring})
	}
}

func (s *study) ringCaption(view *plane) string {
	switch all := s.description.SupportVectors; {
	case view.ringXs == nil:
		return ""
	case len(view.ringXs) < all:
		return fmt.Sprintf("Rings mark %d of the %s that the model rests on.", len(view.ringXs), words.Count(all, "training row"))
	}
	return "Rings mark the training rows that the model rests on."
}

// rings returns the prepared support vectors of a machine, or some of them if all would hide the rows.
func (s *study) rings() *data.Set {
	_, classifier := model.As[*svm.Classifier](s.model)
	_, detector := model.As[*svm.Detector](s.model)
	// The points of a reduced model are no training rows, and many classes are busy enough without rings.
	if !classifier && !detector || s.description.SupportVectors == 0 || s.description.Reduction != nil || len(s.styles) > chart.Colours {
		return nil
	}
	rows := s.support().Rows
	return rows.Subset(s.random().Perm(rows.Len())[:min(mostRings, rows.Len())])
}

// addProfile shows the score or the probabilities along one column.
func (s *study) addProfile(ctx context.Context, column int) error {
	c := &chart.Chart{X: s.cells.axis(column), Note: s.cells.held(column)}
	xs := c.X.Steps(curvePoints)
	p, err := ask(ctx, s.model, s.cells.slice([]int{column}, xs))
	if p == nil {
		return err
	}
	perClass := p.ClassScores
	switch {
	case p.Probabilities != nil:
		perClass, c.Y = p.Probabilities, chart.Shares("probability")
	case p.ClassScores != nil:
		c.Y = chart.Span("score", p.ClassScores)
	case p.Score != nil:
		c.Y = chart.Span(s.scoreLabel(), p.Score, []float64{0})
		c.Horizontal(0, thresholdStyle)
		c.Line(xs, p.Score, chart.Style{Colour: chart.Blue})
	default:
		return nil
	}
	for k := 0; perClass != nil && k < len(p.Classes); k++ {
		if s.styleOf[k] < mostClassStyles {
			c.Line(xs, strided(perClass, k, len(p.Classes)), s.styles[s.styleOf[k]])
		}
	}
	s.add("profile", "The answer along "+c.X.Label, c, "How the model's answer changes with this column.")
	return nil
}
