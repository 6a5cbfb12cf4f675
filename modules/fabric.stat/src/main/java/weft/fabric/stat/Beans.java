package weft.fabric.stat;

import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/** Puts counters on the platform's MBean server. */
final class Beans {
    private static final AtomicLong LAST_ID = new AtomicLong();

    private Beans() {}

    /**
     * Registers an MBean, and returns the action that unregisters it. Returns null if the server does not exist and is
     * not to be started.
     */
    static @Nullable Runnable register(String source, Supplier<Map<String, Long>> counters, boolean startServer) {
        try {
            MBeanServer server = startServer ? ManagementFactory.getPlatformMBeanServer() : findPlatformServer();
            if (server == null) {
                return null;
            }
            ObjectName name = registerUnderFreeName(server, source, new CountersBean(counters));
            return () -> unregister(server, name);
        } catch (JMException | RuntimeException e) {
            System.getLogger("weft").log(System.Logger.Level.WARNING, "cannot register the MBean of " + source, e);
            return () -> {};
        }
    }

    /** Finds the platform's MBean server without {@link ManagementFactory}'s getter, which would create the server. */
    private static @Nullable MBeanServer findPlatformServer() throws JMException {
        for (MBeanServer server : MBeanServerFactory.findMBeanServer(null)) {
            if (server.isRegistered(new ObjectName(ManagementFactory.RUNTIME_MXBEAN_NAME))) {
                return server;
            }
        }
        return null;
    }

    private static ObjectName registerUnderFreeName(MBeanServer server, String source, CountersBean bean)
            throws JMException {
        while (true) {
            ObjectName name =
                    new ObjectName("weft:type=Counters,source=" + source + ",id=" + LAST_ID.incrementAndGet());
            try {
                return server.registerMBean(bean, name).getObjectName();
            } catch (InstanceAlreadyExistsException _) {
                // Another class loader has its own Weft, as under the agent.
            }
        }
    }

    private static void unregister(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException _) {
            // Another caller has unregistered the MBean already.
        }
    }
}
