import org.jspecify.annotations.NullMarked;

/** Lustre's o2iblnd: small messages under credits, and bulk PUT and GET by RDMA. */
@NullMarked
module weft.provider.o2ib {
    requires static org.jspecify;
    requires weft.base;
    requires transitive weft.fabric.spi;
    requires weft.provider.support;

    exports weft.provider.o2ib.lnet;

    provides weft.fabric.spi.FabricProvider with
            weft.provider.o2ib.O2ibProvider;
}
