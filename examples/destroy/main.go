// Destroy deletes the objects of a manifest in a safe order, and waits until
// they are gone.
//
//	destroy -f manifest.yaml [-n namespace] [--dry-run] [--timeout 5m]
//
// It exits with 1 unless every object is done, and with 2 for bad usage.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gone/gone"
	"github.com/gone/gone/target"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	c := command{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, terminal: term.IsTerminal(int(os.Stderr.Fd()))}
	code := c.run(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

type command struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	terminal       bool

	files     []string
	dryRun    bool
	timeout   time.Duration
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func (c *command) run(ctx context.Context, args []string) (exitCode int) {
	err := c.parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	if exitCode = 2; err == nil {
		exitCode, err = 1, c.destroy(ctx)
	}
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(c.stderr, "destroy:", err)
	return exitCode
}

func (c *command) parse(args []string) error {
	c.rules = clientcmd.NewDefaultClientConfigLoadingRules()
	flags := pflag.NewFlagSet("destroy", pflag.ContinueOnError)
	flags.SetOutput(c.stderr)
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "a manifest, or - for standard input; may be repeated")
	flags.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "the kubeconfig file")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "the kubeconfig's context")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "the namespace of objects that name none")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the plan, and delete nothing")
	flags.DurationVar(&c.timeout, "timeout", 5*time.Minute, "how long to wait")
	switch err := flags.Parse(args); {
	case err != nil:
		return err
	case len(c.files) == 0 || flags.NArg() > 0:
		return errors.New("give each manifest with -f; see --help")
	case c.timeout <= 0:
		return errors.New("--timeout must be positive")
	}
	return nil
}

func (c *command) destroy(ctx context.Context) error {
	targets, err := c.targets()
	if err != nil {
		return err
	}
	opts := gone.Options{DryRun: c.dryRun}
	if done := 0; c.terminal {
		opts.Progress = func(r gone.Result) {
			if r.Done() {
				done++
			}
			_, _ = fmt.Fprintf(c.stderr, "\r\x1b[K%d/%d  %.60s", done, len(targets), r)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	results, err := gone.DeleteAll(ctx, targets, opts)
	if c.terminal {
		_, _ = fmt.Fprint(c.stderr, "\r\x1b[K")
	}
	return errors.Join(err, c.print(results))
}

func (c *command) targets() (targets []target.Target, _ error) {
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	cluster, err := target.NewCluster(config)
	if err != nil {
		return nil, err
	}
	for _, file := range c.files {
		found, err := c.read(cluster, file, namespace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		targets = append(targets, found...)
	}
	if len(targets) == 0 {
		return nil, errors.New("the manifests hold no objects")
	}
	return targets, nil
}

func (c *command) read(cluster *target.Cluster, file, namespace string) ([]target.Target, error) {
	if file == "-" {
		return cluster.Manifest(c.stdin, namespace)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return cluster.Manifest(f, namespace)
}

func (c *command) print(results []gone.Result) error {
	slices.SortStableFunc(results, func(a, b gone.Result) int { return cmp.Compare(a.Stage, b.Stage) })
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "STAGE\tOBJECT\tOUTCOME\tREASON")
	for _, r := range results {
		_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", r.Stage, r.Name, r.Outcome, cmp.Or(r.Reason, "-"))
	}
	return table.Flush()
}
