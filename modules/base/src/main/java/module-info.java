import org.jspecify.annotations.NullMarked;

/** The collections and threading that Weft's own modules share. Nothing here is for programs. */
@NullMarked
module weft.base {
    requires static org.jspecify;

    exports weft.base.collections to
            weft.device.shm,
            weft.device.sim,
            weft.device.spi,
            weft.device.tcp,
            weft.device.verbs,
            weft.linux,
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm,
            weft.provider.support;
    exports weft.base.concurrent to
            weft.device.shm,
            weft.device.sim,
            weft.device.spi,
            weft.device.tcp,
            weft.device.verbs,
            weft.linux,
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm,
            weft.provider.support;
    exports weft.base.wait to
            weft.provider.mpxy,
            weft.provider.support,
            weft.sockets;
    exports weft.base.memory to
            weft.device.shm,
            weft.device.spi,
            weft.linux,
            weft.provider.support;
}
