package weft.tool.text;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Rows of text in aligned columns, under a heading. */
public final class TextTable {
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    public TextTable(String... headings) {
        widths = new int[headings.length];
        add((Object[]) headings);
    }

    public void add(Object... cells) {
        List<String> row =
                Stream.of(cells).map(String::valueOf).map(Text::printable).toList();
        for (int i = 0; i < row.size(); i++) {
            widths[i] = Math.max(widths[i], row.get(i).length());
        }
        rows.add(row);
    }

    public void print(PrintStream out) {
        for (List<String> row : rows) {
            var line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                line.append(row.get(i)).repeat(' ', widths[i] - row.get(i).length() + 2);
            }
            out.println(line.toString().stripTrailing());
        }
    }
}
