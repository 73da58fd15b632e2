package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var chartPath = flag.String("chart", "", "where to write the chart, as SVG")

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func wall(s sample) float64 { return ms(s.wall) }

// quartiles returns the lower quartile, the median and the upper quartile.
func quartiles(samples []sample, value func(sample) float64) (q [3]float64) {
	var values []float64
	for _, s := range samples {
		values = append(values, value(s))
	}
	slices.Sort(values)
	for i := range q {
		at := float64(len(values)-1) * float64(i+1) / 4
		q[i] = (values[int(math.Floor(at))] + values[int(math.Ceil(at))]) / 2
	}
	return q
}

func median(samples []sample, value func(sample) float64) float64 {
	return quartiles(samples, value)[1]
}

func figure(v float64) string {
	if math.Abs(v) < 10 {
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}

func spread(samples []sample, value func(sample) float64) string {
	q := quartiles(samples, value)
	return fmt.Sprintf("%s (%s to %s)", figure(q[1]), figure(q[0]), figure(q[2]))
}

// printTable prints medians and quartiles as Markdown.
func printTable(w workload, names []string, samples map[string][]sample) {
	lag := map[bool]string{true: " lag, ms |"}[w.held]
	fmt.Printf("\n\n| %s | time, ms | ratio |%s requests | KiB | runs |\n|%s\n", w.name, lag, strings.Repeat("---|", 6+strings.Count(lag, "|")))
	for _, name := range names {
		s := samples[name]
		if w.held {
			lag = " " + spread(s, func(s sample) float64 { return ms(s.lag) }) + " |"
		}
		fmt.Printf("| %s | %s | %.2f |%s %.0f | %s | %d |\n", name, spread(s, wall), median(s, wall)/median(samples[names[0]], wall), lag,
			median(s, func(s sample) float64 { return float64(s.requests) }), figure(median(s, func(s sample) float64 { return float64(s.bytes) / 1024 })), len(s))
	}
	fmt.Println()
}

// drawChart draws a panel of bars for each workload, each on a scale of its own.
func drawChart(b *testing.B, workloads []workload, names []string, results []map[string][]sample) {
	const left, panel, bar, row = 110, 250, 170, 22
	var svg strings.Builder
	width, height := left+panel*len(workloads), 70+row*len(names)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
<text x="10" y="20" font-weight="bold">Time from call to confirmed gone, in ms (median; shorter is better)</text>
`, width, height)
	for i, name := range names {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-8, 72+row*i, name)
	}
	for n, w := range workloads {
		x, longest := left+panel*n, 0.0
		fmt.Fprintf(&svg, `<text x="%d" y="46">%s</text>`+"\n", x, w.name)
		for _, samples := range results[n] {
			longest = max(longest, median(samples, wall))
		}
		for i, name := range names {
			value, colour := median(results[n][name], wall), map[bool]string{true: "#1769aa", false: "#b0b7bd"}[name == ours.name]
			length := max(bar*value/longest, 1)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="15" fill="%s"/><text x="%.1f" y="%d">%s</text>`+"\n",
				x, 60+row*i, length, colour, float64(x)+length+5, 72+row*i, figure(value))
		}
	}
	require.NoError(b, os.WriteFile(*chartPath, []byte(svg.String()+"</svg>\n"), 0o644))
}
