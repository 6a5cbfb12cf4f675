import org.jspecify.annotations.NullMarked;

/** What a running process tells {@code weft stat}, the flight recorder, JMX and the log. Not an API. */
@NullMarked
module weft.fabric.stat {
    requires static java.management;
    requires static jdk.jfr;
    requires static org.jspecify;
    requires transitive weft.device.spi;
    requires weft.linux;

    exports weft.fabric.stat to
            weft.cli,
            weft.micrometer,
            weft.provider.mpxy,
            weft.provider.support,
            weft.sockets,
            weft.tool.support;
}
