import org.jspecify.annotations.NullMarked;

/** Endpoints, completion queues and connection managers: what programs use and providers implement. */
@NullMarked
module weft.fabric.spi {
    requires static org.jspecify;
    requires transitive weft.device.spi;

    exports weft.fabric;
    exports weft.fabric.spi;

    uses weft.fabric.FabricBuilder.Selector;
    uses weft.fabric.spi.FabricProvider;

    provides weft.fabric.FabricBuilder.Selector with
            weft.fabric.internal.ProviderSelector;
}
