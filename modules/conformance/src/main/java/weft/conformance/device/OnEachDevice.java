package weft.conformance.device;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import weft.conformance.internal.DeviceTrait;

/** A test that runs once for each device, with a fresh {@link DeviceRig} as its parameter. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
public @interface OnEachDevice {
    /** What a device must offer for the test to be generated. */
    DeviceTrait[] on() default {};
}
