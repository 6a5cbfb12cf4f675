import org.jspecify.annotations.NullMarked;

/** The contracts of the device and fabric SPIs as JUnit tests, for anyone's device or provider. */
@NullMarked
module weft.conformance {
    requires static org.jspecify;
    requires transitive weft.device.sim;
    requires transitive weft.fabric.spi;
    requires transitive org.junit.jupiter.api;
    requires jdk.management;
    requires net.jqwik.api;
    requires org.assertj.core;
    requires org.junit.platform.launcher;

    exports weft.conformance;

    uses weft.conformance.ProviderFixture;

    opens weft.conformance to
            org.junit.platform.commons;
    opens weft.conformance.fabric to
            org.junit.platform.commons;
    opens weft.conformance.device to
            org.junit.platform.commons;
}
