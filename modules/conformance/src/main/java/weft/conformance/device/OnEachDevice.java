package weft.conformance.device;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import weft.conformance.internal.DeviceTrait;
import weft.conformance.internal.Invocation;
import weft.conformance.internal.Selection;

/** A test that runs once for each device, with a fresh {@link Rig} as its parameter. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(OnEachDevice.Devices.class)
@interface OnEachDevice {
    /** What a device must offer for the test to be generated. */
    DeviceTrait[] on() default {};

    final class Devices implements TestTemplateInvocationContextProvider {
        @Override
        public boolean supportsTestTemplate(ExtensionContext context) {
            return true;
        }

        @Override
        public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
            return true;
        }

        @Override
        public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
            OnEachDevice test = context.getRequiredTestMethod().getAnnotation(OnEachDevice.class);
            return Selection.carriersWith(test.on()).stream()
                    .map(it -> new Invocation(it.toString(), () -> new Rig(it.open())));
        }
    }
}
