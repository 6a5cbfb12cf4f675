import org.jspecify.annotations.NullMarked;

/** InfiniBand, RoCE and iWARP adapters, through libibverbs and librdmacm. */
@NullMarked
module weft.device.verbs {
    requires static org.jspecify;
    requires weft.base;
    requires weft.device.spi;
    requires weft.linux;

    provides weft.device.DeviceProvider with
            weft.device.verbs.VerbsProvider;
}
