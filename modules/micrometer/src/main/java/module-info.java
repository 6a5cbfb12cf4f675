import org.jspecify.annotations.NullMarked;

/** Weft's counters as Micrometer's meters. */
@NullMarked
module weft.micrometer {
    requires static org.jspecify;
    requires transitive micrometer.core;
    requires weft.fabric.stat;

    exports weft.micrometer;
}
