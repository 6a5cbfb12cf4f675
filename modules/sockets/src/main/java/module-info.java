import org.jspecify.annotations.NullMarked;

/** {@code Socket}, {@code SocketChannel} and {@code Selector} on TCP connections that move to rsocket streams. */
@NullMarked
module weft.sockets {
    requires static org.jspecify;
    requires static java.instrument;
    requires weft.base;
    requires weft.fabric.spi;
    requires weft.fabric.stat;
    requires weft.linux;

    exports weft.sockets;
    exports weft.sockets.route to
            weft.cli;
}
