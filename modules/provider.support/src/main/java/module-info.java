import org.jspecify.annotations.NullMarked;

/** What providers share: progress, waiting, deadlines, and the adapters between streams and messages. */
@NullMarked
module weft.provider.support {
    requires static org.jspecify;
    requires weft.base;
    requires transitive weft.fabric.spi;
    requires weft.fabric.stat;

    exports weft.provider;
    exports weft.provider.support to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.common to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.datagram to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.link to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.memory to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.progress to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.ring to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
    exports weft.provider.support.reliable to
            weft.provider.mpxy,
            weft.provider.o2ib,
            weft.provider.rsocket,
            weft.provider.scm;
}
