import org.jspecify.annotations.NullMarked;

/** Calls with deadlines and bulk data, on every provider and device. */
@NullMarked
module weft.rpc {
    requires static org.jspecify;
    requires transitive weft.fabric.spi;

    exports weft.rpc;
}
