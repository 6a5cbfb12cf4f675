import org.jspecify.annotations.NullMarked;

/** The few Linux system calls that the JDK lacks. Not an API: only Weft's own modules can read it. */
@NullMarked
module weft.linux {
    requires static org.jspecify;
    requires weft.base;

    exports weft.linux to
            weft.cli,
            weft.device.shm,
            weft.device.verbs,
            weft.fabric.stat,
            weft.provider.mpxy,
            weft.provider.support,
            weft.soak,
            weft.sockets;
}
