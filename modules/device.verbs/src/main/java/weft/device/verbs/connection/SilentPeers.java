package weft.device.verbs.connection;

import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ADDR_RESOLVED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_REJECTED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ROUTE_RESOLVED;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.device.DeviceException;
import weft.device.Host;

/**
 * Finds and remembers the hosts that do not answer RDMA. A request's silence proves nothing, since a program may be slow
 * to accept. But a host with RDMA rejects a request for port 0 from its kernel, at once. Thread-safe.
 */
public final class SilentPeers {

    private static final int REQUESTS = 3;
    private static final long INTERVAL_NANOS = 150_000_000;
    private static final long LATE_ANSWER_NANOS = 2_000_000_000;
    private static final long RECHECK_NANOS = 10_000_000_000L;
    private static final int MOST_REMEMBERED = 16_384;
    private static final String ATTEMPT = "probe a peer";

    /** When each silent host was last probed. The process shares this, because its fabrics come and go. */
    private static final Map<InetAddress, Long> SILENT = Collections.synchronizedMap(new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<InetAddress, Long> eldest) {
            return size() > MOST_REMEMBERED;
        }
    });

    private final Host host;
    private final Channels channels;
    private final Map<InetAddress, Probe> probes = new HashMap<>();

    /** Opens the device's event channel at its first use. */
    public interface Channels {
        CmEventChannel get() throws DeviceException;
    }

    public SilentPeers(Host host, Channels channels) {
        this.host = host;
        this.channels = channels;
    }

    /** Answers from memory, and probes again in the background if that is old. */
    public boolean contains(InetAddress peer) {
        Long probed = SILENT.get(peer);
        if (probed != null && host.nanoTime() - probed > RECHECK_NANOS) {
            SILENT.replace(peer, host.nanoTime());
            host.execute(() -> probe(peer, () -> {}));
        }
        return probed != null;
    }

    public synchronized void probe(InetAddress peer, Runnable onSilent) {
        Probe probe = probes.computeIfAbsent(peer, Probe::new);
        probe.waiting.add(onSilent);
        if (probe.requests.isEmpty()) {
            probe.send();
        }
    }

    /** The requests to one host. Guarded by the outer object's monitor. */
    private final class Probe {
        private final InetAddress peer;
        private final List<Runnable> waiting = new ArrayList<>();
        private final List<CmId> requests = new ArrayList<>();

        Probe(InetAddress peer) {
            this.peer = peer;
        }

        void send() {
            try {
                CmEventChannel channel = channels.get();
                CmId request = channel.createIdentifier();
                requests.add(request);
                request.onEvent(this::onEvent);
                request.setTrafficClass(channel.adapters.settings.trafficClass());
                request.resolveAddress(ATTEMPT, new InetSocketAddress(peer, 0));
            } catch (DeviceException _) {
                end(); // The connection itself meets the same error, and reports it.
            }
        }

        /** Runs on the device's thread, so that a busy host thread cannot make a peer seem silent. */
        private void onEvent(CmEvent event, CmId request) {
            synchronized (SilentPeers.this) {
                try {
                    // iWARP runs on TCP, where every host answers.
                    if (event.type() == RDMA_CM_EVENT_ADDR_RESOLVED() && !request.isIwarp()) {
                        request.resolveRoute(ATTEMPT);
                    } else if (event.type() == RDMA_CM_EVENT_ROUTE_RESOLVED()) {
                        request.probe(ATTEMPT);
                        host.schedule(INTERVAL_NANOS, this::onNoAnswer);
                    } else {
                        if (event.type() == RDMA_CM_EVENT_REJECTED()) {
                            SILENT.remove(peer);
                        }
                        end();
                    }
                } catch (DeviceException _) {
                    end();
                }
            }
        }

        private void onNoAnswer() {
            synchronized (SilentPeers.this) {
                if (!equals(probes.get(peer))) {
                    return;
                } else if (requests.size() < REQUESTS) {
                    send();
                    return;
                }
                probes.remove(peer);
                SILENT.put(peer, host.nanoTime());
                host.schedule(LATE_ANSWER_NANOS, this::end);
            }
            waiting.forEach(Runnable::run);
        }

        private void end() {
            synchronized (SilentPeers.this) {
                probes.remove(peer, this);
                requests.forEach(CmId::close);
            }
        }
    }
}
