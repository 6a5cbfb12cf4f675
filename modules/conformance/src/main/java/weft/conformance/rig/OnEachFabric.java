package weft.conformance.rig;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import weft.conformance.internal.DeviceTrait;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;

/** A test that runs for each provider, device and given kind, with a fresh {@link FabricRig} as its parameter. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
public @interface OnEachFabric {
    EndpointKind[] value() default {EndpointKind.MESSAGE, EndpointKind.STREAM};

    /** What a provider must declare for the test to be generated. */
    Capability[] needs() default {};

    /** Whether a provider must also carry private data. */
    boolean privateData() default false;

    /** What a device must offer for the test to be generated. */
    DeviceTrait[] on() default {};
}
