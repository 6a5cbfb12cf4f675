import org.jspecify.annotations.NullMarked;

/** The long test behind {@code weft soak}: checked traffic between processes that are killed, stopped and starved. */
@NullMarked
module weft.soak {
    requires static org.jspecify;
    requires java.management;
    requires weft.fabric.spi;
    requires weft.linux;
    requires weft.tool.support;

    exports weft.soak to
            weft.cli;
}
