package weft.sockets.agent;

import weft.sockets.nio.WeftSelectorProvider;
import weft.sockets.route.Router;

/** The class that the JDK instantiates by name. */
public final class SelectorProviderOfAgent extends WeftSelectorProvider {
    private static volatile boolean installed;

    /** Needs the router that {@link Installer} has made. */
    public SelectorProviderOfAgent() {
        super(Router.shared(() -> {
            throw new IllegalStateException("this provider works only with -javaagent:weft-agent.jar");
        }));
        markInstalled();
    }

    private static void markInstalled() {
        installed = true;
    }

    static boolean isInstalled() {
        return installed;
    }
}
