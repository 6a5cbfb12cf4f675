package weft.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import weft.conformance.device.DeviceRig;
import weft.conformance.device.OnEachDevice;
import weft.conformance.internal.Selection;
import weft.conformance.internal.TestDevice;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.device.Feature;
import weft.fabric.EndpointKind;
import weft.fabric.spi.FabricProvider;

/** Generates the runs of the tests that are marked {@link OnEachDevice} or {@link OnEachFabric}. */
final class SuiteRuns implements TestTemplateInvocationContextProvider {
    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return context.getRequiredTestMethod().isAnnotationPresent(OnEachDevice.class)
                || context.getRequiredTestMethod().isAnnotationPresent(OnEachFabric.class);
    }

    @Override
    public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        OnEachDevice test = context.getRequiredTestMethod().getAnnotation(OnEachDevice.class);
        return test == null
                ? onFabrics(context.getRequiredTestMethod().getAnnotation(OnEachFabric.class))
                : Selection.devicesWith(test.on()).stream()
                        .map(it -> new Invocation(it.toString(), () -> new DeviceRig(it.open())));
    }

    private static Stream<TestTemplateInvocationContext> onFabrics(OnEachFabric test) {
        List<TestDevice> devices = Selection.devicesWith(test.on());
        List<TestTemplateInvocationContext> runs = new ArrayList<>();
        for (FabricProvider provider : Selection.providers()) {
            if (!provider.capabilities().containsAll(List.of(test.needs()))
                    || (test.privateData() && provider.limits().privateData() == 0)) {
                continue;
            }
            for (TestDevice device : devices) {
                for (EndpointKind kind : test.value()) {
                    boolean repeated = Selection.ownKindOnly()
                            && kind != provider.ownKind()
                            && List.of(test.value()).contains(provider.ownKind());
                    if (repeated
                            || !device.features()
                                    .containsAll(InstalledFixture.of(provider)
                                            .fixture()
                                            .needs())
                            || (kind == EndpointKind.DATAGRAM
                                    && !device.features().contains(Feature.DATAGRAMS))) {
                        continue;
                    }
                    runs.add(new Invocation(
                            provider.name() + "+" + device + " " + kind,
                            () -> new FabricRig(InstalledFixture.of(provider), device.open(), kind)));
                }
            }
        }
        return runs.stream();
    }

    /** One run of a test template, which is handed a rig that is opened before it and closed after it. */
    private static final class Invocation
            implements TestTemplateInvocationContext, BeforeEachCallback, ParameterResolver, AfterEachCallback {
        private final String name;
        private final Callable<? extends AutoCloseable> opener;
        private @Nullable AutoCloseable rig;

        Invocation(String name, Callable<? extends AutoCloseable> opener) {
            this.name = name;
            this.opener = opener;
        }

        @Override
        public String getDisplayName(int index) {
            return name;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public void beforeEach(ExtensionContext context) throws Exception {
            rig = opener.call();
        }

        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType().isInstance(rig);
        }

        @Override
        public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return Objects.requireNonNull(rig);
        }

        @Override
        public void afterEach(ExtensionContext context) throws Exception {
            if (rig != null) {
                rig.close();
            }
        }
    }
}
