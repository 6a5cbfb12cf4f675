import org.jspecify.annotations.NullMarked;

/** Byte streams over RDMA write with immediate data, as librdmacm speaks them. */
@NullMarked
module weft.provider.rsocket {
    requires static org.jspecify;
    requires weft.base;
    requires weft.provider.support;

    provides weft.fabric.spi.FabricProvider with
            weft.provider.rsocket.RsocketProvider;
}
