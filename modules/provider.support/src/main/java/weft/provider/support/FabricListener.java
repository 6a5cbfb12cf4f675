package weft.provider.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.ConnectionRequest;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.Failures;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.common.OpenDevices;
import weft.provider.support.endpoint.EndpointFactory;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.RequestSink;

/** A {@link Listener}: the requests that a protocol has offered and the program has not yet taken. Thread-safe. */
final class FabricListener implements Listener, RequestSink, FabricMember {
    private final EndpointFactory endpoints;
    private final Host host;
    private final MemberRegistry members;
    private final long id;
    private final OpenDevices candidates;
    private final EndpointOptions options;
    private final Settings settings;
    private final LinkedHashSet<PendingRequest> queued = new LinkedHashSet<>();
    private final List<Thread> waiting = new ArrayList<>();
    private volatile @Nullable BoundPort binding;
    private @Nullable Runnable onRequest;
    private boolean closed;

    private FabricListener(EndpointFactory endpoints, OpenDevices candidates, EndpointOptions options) {
        this.endpoints = endpoints;
        this.host = endpoints.context().host();
        this.members = endpoints.context().members();
        this.id = members.nextId();
        this.candidates = candidates;
        this.options = options;
        this.settings = endpoints.context().settings(options);
    }

    static Listener listen(EndpointFactory endpoints, Address local, OpenDevices candidates, EndpointOptions options)
            throws FabricException {
        InetSocketAddress socket = endpoints.context().addresses().lookUp(local);
        FabricListener requests = new FabricListener(endpoints, candidates, options);
        try {
            requests.binding = endpoints.protocol().listen(socket, requests);
            requests.members.join(requests);
            return requests;
        } catch (IOException e) {
            requests.close();
            throw Failures.cannot("listen on " + local, e);
        }
    }

    @Override
    public List<Device> candidates() {
        return candidates.all();
    }

    @Override
    public EndpointOptions options() {
        return options;
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public Runnable offer(InboundConnection incoming) {
        PendingRequest request = new PendingRequest(endpoints, options, incoming);
        if (!enqueue(request)) {
            endpoints.context().counters().increment("requests_refused");
            request.close();
        }
        return () -> {
            synchronized (this) {
                queued.remove(request);
            }
            members.leave(request);
        };
    }

    @Override
    public Address address() {
        return endpoints
                .context()
                .addresses()
                .address(candidates.named() ? candidates.all().getFirst() : null, bound().address());
    }

    @Override
    public List<String> devices() {
        return OpenDevices.names(bound().devices());
    }

    @Override
    public synchronized @Nullable ConnectionRequest poll() {
        return queued.isEmpty() ? null : queued.removeFirst();
    }

    @Override
    public @Nullable ConnectionRequest await(Duration timeout) throws FabricException {
        long start = host.nanoTime();
        long nanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        synchronized (this) {
            waiting.add(Thread.currentThread());
        }
        try {
            while (true) {
                ConnectionRequest request = pollOpen();
                long left = nanos - (host.nanoTime() - start);
                if (request != null || left <= 0) {
                    return request;
                }
                if (Thread.currentThread().isInterrupted()) {
                    throw new FabricException(Reason.INTERRUPTED, "the thread was interrupted while it waited");
                }
                host.park(left);
            }
        } finally {
            synchronized (this) {
                waiting.remove(Thread.currentThread());
            }
        }
    }

    @Override
    public synchronized void onRequest(Runnable action) {
        onRequest = action;
        for (int i = 0; i < queued.size(); i++) {
            host.execute(action);
        }
    }

    @Override
    public void list(List<ConnectionInfo> lines) {
        Map<String, String> details = Map.of("devices", String.join(",", devices()));
        lines.add(new ConnectionInfo(
                id, options.kind(), ConnectionInfo.Direction.LISTENING, "LISTEN", address(), null, details));
    }

    @Override
    public void close() {
        List<PendingRequest> unanswered;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            unanswered = List.copyOf(queued);
            queued.clear();
            waiting.forEach(host::unpark);
        }
        unanswered.forEach(PendingRequest::close);
        BoundPort bound = binding;
        if (bound != null) {
            bound.release().run();
        }
        members.leave(this);
    }

    private synchronized boolean enqueue(PendingRequest request) {
        if (closed || queued.size() >= settings.get(CoreSettings.BACKLOG)) {
            return false;
        }
        try {
            members.join(request);
        } catch (FabricException _) {
            return false;
        }
        queued.add(request);
        waiting.forEach(host::unpark);
        if (onRequest != null) {
            host.execute(onRequest);
        }
        return true;
    }

    private synchronized @Nullable ConnectionRequest pollOpen() throws FabricException {
        if (closed) {
            throw new FabricException(Reason.CLOSED, "the listener on " + address() + " has been closed");
        }
        return poll();
    }

    private BoundPort bound() {
        return Objects.requireNonNull(binding);
    }
}
