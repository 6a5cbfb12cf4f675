package weft.conformance.fabric;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import weft.conformance.internal.Carrier;
import weft.conformance.internal.DeviceTrait;
import weft.conformance.internal.Invocation;
import weft.conformance.internal.Selection;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.fabric.spi.FabricProvider;

/** A test that runs for each provider, device and given kind, with a fresh {@link Rig} as its parameter. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(OnEachFabric.Fabrics.class)
@interface OnEachFabric {
    EndpointKind[] value() default {EndpointKind.MESSAGE, EndpointKind.STREAM};

    /** What a provider must declare for the test to be generated. */
    Capability[] needs() default {};

    /** Whether a provider must also carry private data. */
    boolean privateData() default false;

    /** What a device must offer for the test to be generated. */
    DeviceTrait[] on() default {};

    final class Fabrics implements TestTemplateInvocationContextProvider {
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
            OnEachFabric test = context.getRequiredTestMethod().getAnnotation(OnEachFabric.class);
            List<Carrier> carriers = Selection.carriersWith(test.on());
            List<TestTemplateInvocationContext> runs = new ArrayList<>();
            for (FabricProvider provider : Selection.providers()) {
                if (!provider.capabilities().containsAll(List.of(test.needs()))
                        || (test.privateData() && provider.limits().privateData() == 0)) {
                    continue;
                }
                for (Carrier carrier : carriers) {
                    for (EndpointKind kind : test.value()) {
                        runs.add(new Invocation(
                                provider.name() + "+" + carrier + " " + kind,
                                () -> new Rig(provider, carrier.open(), kind)));
                    }
                }
            }
            return runs.stream();
        }
    }
}
