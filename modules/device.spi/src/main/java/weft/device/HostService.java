package weft.device;

import java.util.ServiceLoader;

/** The real {@link Host}, found as a service so that this package does not depend on the internal one. */
final class HostService {
    static final ServiceLoader.Provider<Host> PROVIDER =
            ServiceLoader.load(Host.class, Host.class.getClassLoader()).stream()
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(
                            "Weft's service files are missing; if you repackage its jars, merge META-INF/services"));

    private HostService() {}
}
