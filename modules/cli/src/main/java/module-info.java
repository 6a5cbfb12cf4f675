import org.jspecify.annotations.NullMarked;

/** The {@code weft} command. It requires no provider or device, so an image may leave out any. */
@NullMarked
module weft.cli {
    requires static org.jspecify;
    requires HdrHistogram;
    requires info.picocli;
    requires jdk.management;
    requires weft.fabric.spi;
    requires weft.rpc;
    requires weft.sockets;
    requires weft.fabric.stat;
    requires weft.linux;
    requires weft.soak;
    requires weft.tool.support;
    requires static weft.provider.mpxy;

    opens weft.cli to
            info.picocli;
    opens weft.cli.copy to
            info.picocli;
    opens weft.cli.mpxyd to
            info.picocli;
    opens weft.cli.peer to
            info.picocli;
    opens weft.cli.perf to
            info.picocli;
    opens weft.cli.run to
            info.picocli;
}
