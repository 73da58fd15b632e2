package notfound_test

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/notfound"
)

type (
	aggregate []error
	multi     []error
)

func (aggregate) Error() string        { return "aggregate" }
func (a aggregate) Errors() []error    { return a }
func (multi) Error() string            { return "multi" }
func (m multi) WrappedErrors() []error { return m }
func (m multi) Unwrap() error          { return m[0] }

// build turns bytes into a tree of errors, and says what the rules make of it:
// wrapping changes nothing, and a join is as weak as its weakest member.
func build(program *[]byte) (notfound.Verdict, error) {
	next := func() int {
		if len(*program) == 0 {
			return 0
		}
		op := (*program)[0]
		*program = (*program)[1:]
		return int(op)
	}
	switch op := next() % 8; op {
	case 0, 1, 2:
		leaf := cases[1+next()%(len(cases)-1)]
		return leaf.want, leaf.err
	case 3:
		verdict, err := build(program)
		return verdict, wrap(err)
	case 4:
		_, err := build(program)
		return other, &url.Error{Err: err}
	default:
		weakest, members := absent, make([]error, 1+next()%3)
		for i := range members {
			var verdict notfound.Verdict
			verdict, members[i] = build(program)
			weakest = min(weakest, verdict)
		}
		return weakest, []error{errors.Join(members...), aggregate(members), multi(members)}[op-5]
	}
}

func FuzzWalk(f *testing.F) {
	random := rand.NewChaCha8([32]byte{1})
	for range 500 {
		program := make([]byte, 12)
		_, _ = random.Read(program)
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, program []byte) {
		program = program[:min(len(program), 200)]
		want, err := build(&program)
		require.Equal(t, want, notfound.Classify(err).Verdict)

		ours := errs.Wrap(err, "cannot delete")
		require.Equal(t, other, notfound.Classify(ours).Verdict)
		require.False(t, apierrors.IsNotFound(ours))
		require.NotEqual(t, codes.NotFound, status.Code(ours))
		require.NotErrorIs(t, ours, notfound.Err)
	})
}
