import org.jspecify.annotations.NullMarked;

/** What {@code weft stat} shows of a running process, and how it gets there. Not an API. */
@NullMarked
module weft.fabric.stat {
    requires static org.jspecify;
    requires weft.linux;

    exports weft.fabric.stat to
            weft.cli,
            weft.provider.mpxy,
            weft.provider.support,
            weft.sockets;
}
