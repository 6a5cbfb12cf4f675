package weft.conformance.internal;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;

/** One run of a test template, which is handed a rig that is opened before it and closed after it. */
public final class Invocation
        implements TestTemplateInvocationContext, BeforeEachCallback, ParameterResolver, AfterEachCallback {
    private final String name;
    private final Callable<? extends AutoCloseable> opener;
    private @Nullable AutoCloseable rig;

    /** Opens nothing yet. */
    public Invocation(String name, Callable<? extends AutoCloseable> opener) {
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
