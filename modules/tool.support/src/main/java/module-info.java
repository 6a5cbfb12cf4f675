import org.jspecify.annotations.NullMarked;

/** What the command, the soak and the benchmarks share. Nothing here is for programs. */
@NullMarked
module weft.tool.support {
    requires static org.jspecify;
    requires HdrHistogram;
    requires java.management;
    requires weft.fabric.stat;

    exports weft.tool.measure to
            weft.cli;
    exports weft.tool.text to
            weft.cli,
            weft.soak;
}
