import org.jspecify.annotations.NullMarked;

/** DAPL's proxy: clients without a device, and the daemon that lends them one. */
@NullMarked
module weft.provider.mpxy {
    requires static org.jspecify;
    requires weft.base;
    requires weft.fabric.stat;
    requires weft.linux;
    requires weft.provider.support;

    exports weft.provider.mpxy.config to
            weft.cli;
    exports weft.provider.mpxy.service to
            weft.cli;

    provides weft.fabric.spi.FabricProvider with
            weft.provider.mpxy.MpxyProvider;
}
