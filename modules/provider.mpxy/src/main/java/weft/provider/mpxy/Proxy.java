package weft.provider.mpxy;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.linux.Errno;
import weft.linux.SystemCallException;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixIdTable;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;

/**
 * One fabric's connection to the daemon: its calls, one at a time, and the events of its listeners and connections.
 * Handlers run on the host's thread, with no lock held. Thread-safe.
 */
final class Proxy implements DaemonChannels.Watcher {
    private final DaemonChannels channels;
    private final Runnable onClosed;
    private final Map<Integer, Handler> listeners = new LinkedHashMap<>();
    private final Map<Integer, Handler> connections = new LinkedHashMap<>();
    private final RegionIds regions = new RegionIds();
    // This table is its own lock, so that a doorbell never waits for a call.
    private final MixIdTable<ProxyPair> pairs = new MixIdTable<>();
    private final List<ProxyPair> signalled = new ArrayList<>();
    private final Consumer<ProxyPair> collect = signalled::add;
    private final AtomicInteger users = new AtomicInteger(1);
    private volatile @Nullable Host host;
    private @Nullable String loss;

    /** Takes the events of a listener or a connection. */
    interface Handler {
        void onEvent(MixEvent event);

        default void onDaemonLost(String why) {}
    }

    /** An answer, and the memory that went with its request. */
    record Shared(ByteBuffer answer, MixWindow window) {}

    Proxy(DaemonChannels channels, Runnable onClosed) {
        this.channels = channels;
        this.onClosed = onClosed;
    }

    synchronized void open(AllowedUsers allowed) throws DeviceException {
        String list = allowed.toString();
        if (list.length() > Mix.USERS_BYTES) {
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "the setting users is longer than " + Mix.USERS_BYTES + " characters; list fewer");
        }
        try {
            exchange(Mix.putText(Mix.request(MixOp.IA_OPEN, 0), Mix.HEADER, Mix.USERS_BYTES, list));
        } catch (IOException e) {
            String why = "the daemon turned this client away (" + e.getMessage() + "); see its log";
            throw new DeviceException(Fault.UNAVAILABLE, why, e);
        }
    }

    /** Adds a reference. The first call supplies the fabric's host. */
    synchronized void retain(Host fabricHost) throws DeviceException {
        if (host == null) {
            host = fabricHost;
            try {
                channels.start(fabricHost, this);
            } catch (IOException e) {
                throw lose(String.valueOf(e.getMessage()));
            }
        }
        users.incrementAndGet();
    }

    void release() {
        if (users.decrementAndGet() == 0) {
            synchronized (this) {
                loss = "the fabric has been closed";
            }
            channels.close();
            onClosed.run();
        }
    }

    /** Sends a request and waits for its answer. */
    synchronized ByteBuffer call(ByteBuffer request) throws DeviceException {
        requireDaemon();
        ByteBuffer answer;
        try {
            answer = exchange(request);
        } catch (IOException e) {
            throw lose(String.valueOf(e.getMessage()));
        }
        int status = answer.get(Mix.STATUS_AT);
        if (status != 0) {
            throw new DeviceException(
                    MixStatus.of(status).fault, Mix.text(answer, Mix.HEADER, Mix.REFUSAL_BYTES - Mix.HEADER));
        }
        return answer;
    }

    private ByteBuffer exchange(ByteBuffer request) throws IOException {
        MixOp op = Objects.requireNonNull(MixOp.of(request.get(Mix.OP_AT)));
        channels.write(MixChannel.OPERATION, request);
        ByteBuffer answer = Mix.allocate(Mix.REFUSAL_BYTES);
        if (op.answerBytes > 0) {
            channels.readAnswer(answer.limit(Mix.HEADER));
            if (answer.get(Mix.VERSION_AT) != Mix.VERSION || answer.get(Mix.OP_AT) != op.code) {
                throw new ProtocolException("it answered in another protocol");
            }
            channels.readAnswer(answer.limit(answer.get(Mix.STATUS_AT) == 0 ? op.answerBytes : Mix.REFUSAL_BYTES));
        }
        return answer;
    }

    /** As {@link #call}, for a request that only frees something. A lost daemon has freed everything already. */
    void tell(ByteBuffer request) {
        try {
            call(request);
        } catch (DeviceException _) {
            // What the daemon could not free now, it frees when this client hangs up.
        }
    }

    /** As {@link #call}, but first shares new memory with the daemon. */
    synchronized Shared share(long size, ByteBuffer request) throws DeviceException {
        requireDaemon();
        MixWindow window;
        try {
            window = channels.share(size);
        } catch (IOException e) {
            if (e instanceof EOFException || (e instanceof SystemCallException call && call.errno() == Errno.EPIPE)) {
                throw lose("it hung up");
            }
            throw new DeviceException(Fault.NO_RESOURCES, "cannot share " + size + " bytes: " + e.getMessage(), e);
        }
        try {
            return new Shared(call(request), window);
        } catch (DeviceException e) {
            window.release().run();
            throw e;
        }
    }

    RegionIds regions() {
        return regions;
    }

    synchronized int listen(ByteBuffer request, Handler handler) throws DeviceException {
        int port = call(request).getInt(Mix.ID_AT);
        listeners.put(port, handler);
        return port;
    }

    synchronized void stopListening(int port) {
        listeners.remove(port);
        tell(Mix.request(MixOp.LISTEN_FREE, port));
    }

    synchronized int lookUp(String device, InetSocketAddress remote, Handler handler) throws DeviceException {
        int id = call(Mix.query(MixOp.LOOK_UP, device, remote)).getInt(Mix.ID_AT);
        connections.put(id, handler);
        return id;
    }

    /** Gives a connection's later events to another handler, or returns false if it has ended. */
    synchronized boolean handOver(int connection, Handler handler) {
        return connections.replace(connection, handler) != null;
    }

    /** Sends a connection's last operation, unless it has ended. */
    synchronized void end(MixOp op, int connection, Mcm content) {
        if (connections.remove(connection) != null) {
            tell(Mix.onConnection(op, connection, 0, content));
        }
    }

    void add(ProxyPair pair) {
        synchronized (pairs) {
            pairs.put(pair.id, pair);
        }
    }

    void remove(ProxyPair pair) {
        synchronized (pairs) {
            pairs.remove(pair.id);
        }
        tell(Mix.request(MixOp.QP_FREE, pair.id));
    }

    void ringDoorbell(int pair) {
        channels.ringDoorbell(pair);
    }

    @Override
    public void onDoorbell(int doorbell) {
        synchronized (pairs) {
            pairs.forDoorbell(doorbell, collect);
        }
        while (!signalled.isEmpty()) {
            signalled.removeLast().onDoorbell();
        }
    }

    @Override
    public void onEvent(ByteBuffer bytes) {
        try {
            MixEvent event = MixEvent.decode(bytes);
            host().execute(() -> dispatch(event));
        } catch (ProtocolException e) {
            host().execute(() -> lose("it sent " + e.getMessage()));
        }
    }

    @Override
    public void onEnd() {
        host().execute(() -> lose("it hung up"));
    }

    private void dispatch(MixEvent event) {
        Handler handler;
        synchronized (this) {
            if (event.op() != MixOp.CM_REQ) {
                handler = event.isLast() ? connections.remove(event.connection()) : connections.get(event.connection());
            } else {
                handler = listeners.get(event.local().getPort());
                connections.put(event.connection(), _ -> {}); // Until the listener has seen the request.
                if (handler == null) {
                    end(MixOp.CM_REJECT, event.connection(), CloseReason.BUSY.in(Mcm.Op.REJ_CM));
                }
            }
        }
        if (handler != null) {
            handler.onEvent(event);
        }
    }

    private void requireDaemon() throws DeviceException {
        if (loss != null) {
            throw new DeviceException(Fault.FAILED, loss);
        }
    }

    /** Fails every listener and connection, and returns what the caller should throw. */
    private synchronized DeviceException lose(String how) {
        String why = loss != null ? loss : "the daemon is lost: " + how + "; see its log, and open the fabric again";
        if (loss == null) {
            channels.abandon(); // The daemon may only be slow, and would then keep our connections open.
        }
        loss = why;
        for (Map<Integer, Handler> handlers : List.of(connections, listeners)) {
            handlers.values().forEach(handler -> host().execute(() -> handler.onDaemonLost(why)));
            handlers.clear();
        }
        return new DeviceException(Fault.FAILED, why);
    }

    Host host() {
        return Objects.requireNonNull(host);
    }
}
