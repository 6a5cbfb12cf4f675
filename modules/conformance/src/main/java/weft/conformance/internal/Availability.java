package weft.conformance.internal;

import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Reports each device that a suite leaves out, once and with the reason. */
public abstract class Availability {
    @TestFactory
    Stream<DynamicTest> theDeviceIsAvailable() {
        return Selection.devices().stream().map(it -> DynamicTest.dynamicTest(it.toString(), it::assumeAvailable));
    }
}
