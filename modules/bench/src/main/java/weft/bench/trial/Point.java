package weft.bench.trial;

/** What one test moves, over how many connections, and beside how many silent ones. */
public record Point(int size, int connections, int idle) {
    public static Point of(int size) {
        return new Point(size, 1, 0);
    }

    public Point over(int busy) {
        return new Point(size, busy, idle);
    }

    public Point among(int silent) {
        return new Point(size, connections, silent);
    }
}
