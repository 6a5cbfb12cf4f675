package weft.device;

import java.util.ServiceLoader;

/** The real {@link Host}, which the internal package supplies as a service so that this package does not depend on it. */
final class HostService {
    static final ServiceLoader.Provider<Host> PROVIDER =
            ServiceLoader.load(Host.class, Host.class.getClassLoader()).stream()
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(
                            "Weft's service files are missing; if you repackage its jars, merge META-INF/services"));

    private HostService() {}
}
