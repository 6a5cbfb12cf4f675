package weft.tool.measure;

import static weft.tool.text.Text.format;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeSet;
import weft.tool.text.Units;

/**
 * Curves on logarithmic axes, as SVG. It has no background, and its colours stand out from both white and black.
 *
 * @param sizes whether the horizontal axis counts bytes
 */
public record Chart(String title, String across, boolean sizes, List<Curve> curves) {
    private static final int WIDTH = 820;
    private static final int HEIGHT = 340;
    private static final int LEFT = 64;
    private static final int RIGHT = 580;
    private static final int TOP = 36;
    private static final int BOTTOM = 292;
    private static final int LABEL_WIDTH = 44;
    private static final int LEGEND_STEP = 20;
    private static final String INK = "#7b838c";
    private static final List<String> COLOURS =
            List.of("#2f81f7", "#e5534b", "#2ea043", "#c98a04", "#a371f7", "#1b9aaa", "#db61a2", "#a5754a");

    /** Marker shapes, for readers who cannot tell the colours apart. Each path starts at its centre. */
    private static final List<String> MARKERS = List.of(
            "m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0",
            "m-3-3h6v6h-6z",
            "m0-4l4 7h-8z",
            "m0-4l4 4l-4 4l-4-4z",
            "m0 4l4-7h-8z");

    /**
     * One line. Values that are not positive are left out.
     *
     * @param limit whether it is a bound rather than a contender, and so drawn dashed and grey
     */
    public record Curve(String name, boolean limit, SortedMap<Integer, Double> points) {}

    /** Maps values to pixels. */
    private record Axis(double least, double most, int from, int to) {
        double place(double value) {
            double share = least == most ? 0.5 : Math.log(value / least) / Math.log(most / least);
            return from + share * (to - from);
        }
    }

    /** One document, with the charts below one another. */
    public static String svg(List<Chart> charts) {
        var svg = new StringBuilder(format(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %1$d %2$d\""
                        + " font-family=\"sans-serif\" font-size=\"12\" fill=\"%s\">\n",
                WIDTH, HEIGHT * charts.size(), INK));
        for (int i = 0; i < charts.size(); i++) {
            svg.append(format("<g transform=\"translate(0 %d)\">\n", i * HEIGHT));
            charts.get(i).draw(svg);
            svg.append("</g>\n");
        }
        return svg.append("</svg>\n").toString();
    }

    private void draw(StringBuilder svg) {
        svg.append(format(
                "<text x=\"%d\" y=\"20\" font-size=\"14\" font-weight=\"bold\">%s</text>\n", LEFT, escape(title)));
        var places = new TreeSet<Integer>();
        var values = new TreeSet<Double>();
        for (Curve curve : curves) {
            places.addAll(curve.points().keySet());
            curve.points().values().stream().filter(Chart::drawable).forEach(values::add);
        }
        if (values.isEmpty()) {
            return;
        }
        List<Double> ticks = ticks(values.first(), values.last());
        var x = new Axis(Math.max(places.first(), 1), Math.max(places.last(), 1), LEFT, RIGHT);
        var y = new Axis(ticks.getFirst(), ticks.getLast(), BOTTOM, TOP);
        drawAxes(svg, x, places, y, ticks);
        for (int i = 0; i < curves.size(); i++) {
            drawCurve(svg, i, x, y);
        }
    }

    /** Round values that enclose the range: 1, 2 and 5 in each decade if there are few, and otherwise only 1. */
    private static List<Double> ticks(double least, double most) {
        List<Integer> steps = most / least > 300 ? List.of(1) : List.of(1, 2, 5);
        var ticks = new ArrayList<Double>();
        for (int power = (int) Math.floor(Math.log10(least)) - 1; ; power++) {
            for (int step : steps) {
                double tick = step * Math.pow(10, power);
                if (tick <= least) {
                    ticks.clear();
                }
                ticks.add(tick);
                if (tick > most) {
                    return ticks;
                }
            }
        }
    }

    private void drawAxes(StringBuilder svg, Axis x, Iterable<Integer> places, Axis y, List<Double> ticks) {
        var grid = new StringBuilder();
        for (double tick : ticks) {
            grid.append(format("M%d %.0fH%d", LEFT, y.place(tick), RIGHT));
            String label = new BigDecimal(tick, new MathContext(1)).toPlainString();
            svg.append(text(LEFT - 8, y.place(tick) + 4, "end", label));
        }
        double free = 0;
        for (int place : places) {
            double at = x.place(Math.max(place, 1));
            if (at >= free) {
                grid.append(format("M%.0f %dV%d", at, TOP, BOTTOM));
                svg.append(text(at, BOTTOM + 18, "middle", sizes ? Units.exactSize(place) : format("%,d", place)));
                free = at + LABEL_WIDTH;
            }
        }
        svg.append(text((LEFT + RIGHT) / 2.0, BOTTOM + 38, "middle", across));
        svg.append(format("<path d=\"%s\" fill=\"none\" stroke=\"%s\" stroke-opacity=\".3\"/>\n", grid, INK));
    }

    private void drawCurve(StringBuilder svg, int index, Axis x, Axis y) {
        Curve curve = curves.get(index);
        String colour = curve.limit() ? INK : COLOURS.get(index % COLOURS.size());
        String marker = MARKERS.get(index % MARKERS.size());
        int legend = TOP + 6 + index * LEGEND_STEP;
        var line = new StringBuilder();
        var marks = new StringBuilder(format("M%d %d%s", RIGHT + 32, legend, marker));
        curve.points().forEach((place, value) -> {
            if (drawable(value)) {
                String point = format("%.1f %.1f", x.place(Math.max(place, 1)), y.place(value));
                line.append(line.isEmpty() ? 'M' : 'L').append(point);
                marks.append('M').append(point).append(marker);
            }
        });
        svg.append(format(
                "<path d=\"%sM%d %dh24\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\"%s/>\n",
                line, RIGHT + 20, legend, colour, curve.limit() ? " stroke-dasharray=\"5 4\"" : ""));
        svg.append(format("<path d=\"%s\" fill=\"%s\"/>\n", marks, colour));
        svg.append(text(RIGHT + 52, legend + 4, "start", curve.name()));
    }

    private static boolean drawable(double value) {
        return value > 0 && Double.isFinite(value);
    }

    private static String text(double x, double y, String anchor, String text) {
        return format("<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, escape(text));
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
