package weft.sockets.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.channels.spi.SelectorProvider;
import weft.sockets.route.Router;

/** What the agent calls once it knows that the JVM is new enough. */
public final class Installer {
    private static final String PROVIDER_PROPERTY = "java.nio.channels.spi.SelectorProvider";

    private Installer() {}

    /**
     * Replaces the default sockets, channels and selectors.
     *
     * @throws IllegalArgumentException if a setting is malformed
     */
    public static void install(Instrumentation instrumentation) throws ReflectiveOperationException, IOException {
        String chosen = System.getProperty(PROVIDER_PROPERTY);
        if (chosen != null) {
            throw new IOException("the program names a selector provider of its own, " + chosen);
        }
        if (SelectorProviderOfAgent.isInstalled()) {
            return; // The agent was named twice, as happens when one "weft run" starts another.
        }
        boolean patched = JdkPatches.apply(instrumentation);
        InternalsLoader loader = new InternalsLoader(instrumentation);
        JdkPlatform platform = new JdkPlatform(loader.key());
        Router router = Router.shared(platform, false);
        SelectorProviderOfAgent.prepare(router, loader);
        System.setProperty(PROVIDER_PROPERTY, SelectorProviderOfAgent.class.getName());
        try {
            if (!(SelectorProvider.provider() instanceof SelectorProviderOfAgent)) {
                throw new IOException("an earlier agent has used channels already; put Weft's -javaagent first");
            }
        } finally {
            // Programs pass their properties on to JVMs that have no agent.
            System.clearProperty(PROVIDER_PROPERTY);
        }
        if (patched) {
            DefaultSockets.setSource(router, platform, loader);
        } else {
            DefaultSockets.setFactories(router);
        }
        ClassPatcher.install(instrumentation, router);
    }
}
