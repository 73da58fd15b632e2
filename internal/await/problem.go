package await

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/thing"
)

// Interrupted reports whether err says only that ctx ended.
func Interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, ctx.Err())
}

// Problem describes an item that is not gone, for the error of a set. err
// starts with the item's name. Real obstacles rank before items for which
// time merely ran out.
func Problem(ctx context.Context, it *thing.Item, err error) errs.Problem {
	p := errs.Problem{Name: it.String(), Err: err}
	p.Detail = strings.TrimPrefix(err.Error(), p.Name+": ")
	p.Cause = strings.ReplaceAll(p.Detail, strconv.Quote(it.Name), "")
	switch {
	case !Interrupted(ctx, err):
	case it.State.Presence == thing.Terminating:
		p.Rank, p.Cause = 1, "terminating"+it.State.Holders()
	default:
		p.Rank = 2
	}
	return p
}
