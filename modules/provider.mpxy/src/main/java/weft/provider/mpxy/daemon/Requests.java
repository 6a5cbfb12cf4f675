package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.provider.mpxy.channel.Window;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.mpxy.wire.Rings;
import weft.provider.support.common.Failures;

/**
 * Carries out one client's operations. A request that cannot be met is refused with its cause; one that breaks the
 * protocol throws {@link ProtocolException}.
 */
final class Requests {
    private final Daemon daemon;
    private final Client client;
    private final Holdings holdings;

    Requests(Daemon daemon, Client client) {
        this.daemon = daemon;
        this.client = client;
        this.holdings = client.holdings;
    }

    void serve(MixOp op, Inbox inbox) throws IOException {
        ByteBuffer request = inbox.message();
        int id = request.getInt(Mix.ID_AT);
        try {
            switch (op) {
                case QUERY_DEVICE -> client.answer(describePort(request));
                case QUERY_PORT -> client.answer(Mix.answer(op, reaches(request) ? 1 : 0));
                case LISTEN -> client.answer(listen(request));
                case LISTEN_FREE -> freeListener(id);
                case MR_CREATE -> client.answer(createRegion(id, request));
                case MR_FREE -> client.answer(freeRegion(id));
                case CQ_CREATE -> client.answer(createQueue());
                case CQ_FREE -> client.answer(freeQueue(id));
                case QP_CREATE -> client.answer(createPair(id, request));
                case QP_FREE -> client.answer(freePair(id));
                case LOOK_UP -> client.answer(lookUp(request));
                case SEND, RECV -> post(op, inbox);
                default -> onConnection(op, request);
            }
        } catch (IOException e) {
            if (e instanceof ProtocolException || op.answerBytes == 0) {
                throw e;
            }
            client.answer(Mix.refusal(op, MixStatus.of(Failures.reason(e)), Failures.clause(e)));
        }
    }

    private ByteBuffer describePort(ByteBuffer query) throws IOException {
        Port port = daemon.ports.at(device(query), address(query).getAddress());
        return Mix.answer(MixOp.QUERY_DEVICE, port.id)
                .putInt(8, port.sendDepth())
                .putInt(12, port.receiveDepth())
                .putInt(16, port.longestMessage())
                .putInt(20, port.adapter.limits().immediateData() ? 1 : 0);
    }

    private boolean reaches(ByteBuffer query) throws IOException {
        return daemon.ports.device(device(query)).reaches(address(query).getAddress());
    }

    private ByteBuffer lookUp(ByteBuffer query) throws IOException {
        return Mix.answer(MixOp.LOOK_UP, Lookup.start(daemon, client, device(query), address(query)).id);
    }

    private static String device(ByteBuffer query) {
        return Mix.text(query, Mix.HEADER, Mix.NAME_BYTES);
    }

    private static InetSocketAddress address(ByteBuffer query) throws ProtocolException {
        return Mix.address(query, Mix.HEADER + Mix.NAME_BYTES);
    }

    private ByteBuffer listen(ByteBuffer request) throws IOException {
        InetSocketAddress local = Mix.address(request, 8);
        List<String> devices = List.of(Mix.text(request, 32, Mix.NAMES_BYTES).split(",", -1));
        Listening listener = new Listening(daemon, client, local, devices, request.getInt(28));
        holdings.listeners.put(listener.port(), listener);
        daemon.count(Counter.LISTEN_CREATE);
        return Mix.answer(MixOp.LISTEN, listener.port());
    }

    private void freeListener(int port) throws DeviceException {
        Listening listener = own(holdings.listeners.get(port), "listener", port);
        holdings.free(listener, () -> client.answer(Mix.answer(MixOp.LISTEN_FREE, port)));
        client.flush();
    }

    private ByteBuffer createRegion(int portId, ByteBuffer request) throws IOException {
        Port port = daemon.ports.byId(portId);
        int rights = request.getInt(16);
        int sameAs = request.getInt(20);
        Set<Access> access = EnumSet.noneOf(Access.class);
        if ((rights & Mix.REMOTE_WRITE) != 0) {
            access.add(Access.REMOTE_WRITE);
        }
        if ((rights & Mix.REMOTE_READ) != 0) {
            access.add(Access.REMOTE_READ);
        }
        Registration.Mapping mapping = sameAs == 0
                ? new Registration.Mapping(holdings.takeWindow(request.getLong(8), Cost.MAPPING))
                : own(holdings.regions.get(sameAs), "region", sameAs).mapping();
        Registration made = new Registration(holdings.regions.nextId(), port, client, mapping, access);
        holdings.regions.put(made.id, made);
        daemon.count(Counter.MR_CREATE);
        return Mix.answer(MixOp.MR_CREATE, made.id)
                .putLong(8, made.region.address())
                .putInt(16, made.region.remoteKey());
    }

    private ByteBuffer freeRegion(int id) throws DeviceException {
        Registration region = own(holdings.regions.get(id), "region", id);
        if (region.posts > 0) {
            return Mix.refusal(MixOp.MR_FREE, MixStatus.EAGAIN, "region " + id + " is in use");
        }
        holdings.free(region);
        return Mix.answer(MixOp.MR_FREE, id);
    }

    private ByteBuffer createQueue() throws DeviceException {
        client.account.charge(Cost.QUEUE);
        int id = holdings.queues.nextId();
        holdings.queues.put(id, new HashSet<>());
        daemon.count(Counter.CQ_CREATE);
        return Mix.answer(MixOp.CQ_CREATE, id);
    }

    private ByteBuffer freeQueue(int id) throws DeviceException {
        if (!own(holdings.queues.get(id), "completion queue", id).isEmpty()) {
            return Mix.refusal(MixOp.CQ_FREE, MixStatus.EAGAIN, "completion queue " + id + " is in use");
        }
        holdings.freeQueue(id);
        return Mix.answer(MixOp.CQ_FREE, id);
    }

    private ByteBuffer createPair(int portId, ByteBuffer request) throws IOException {
        Port port = daemon.ports.byId(portId);
        Set<Pair> queue = own(holdings.queues.get(request.getInt(8)), "completion queue", request.getInt(8));
        int sends = request.getInt(12);
        int receives = request.getInt(16);
        if (sends < 1 || sends > port.sendDepth() || receives < 1 || receives > port.receiveDepth()) {
            throw new ProtocolException("queues of " + sends + " and " + receives + " entries are out of range");
        }
        Cost cost = Cost.pair(sends, receives, port.adapter.heapPerPair());
        Window window = holdings.takeWindow(Rings.bytes(sends, receives), cost);
        Pair pair;
        try {
            pair = new Pair(daemon, client, port, queue, window, new Rings(window.memory(), sends, receives));
        } catch (DeviceException | RuntimeException e) {
            window.release().run();
            throw e;
        }
        holdings.pairs.put(pair.id, pair);
        daemon.count(Counter.QP_CREATE);
        pair.activate();
        return Mix.answer(MixOp.QP_CREATE, pair.id).putInt(8, daemon.config.get(Option.BUFFER_INLINE_THRESHOLD));
    }

    private ByteBuffer freePair(int id) throws DeviceException {
        holdings.free(own(holdings.pairs.get(id), "queue pair", id));
        return Mix.answer(MixOp.QP_FREE, id);
    }

    private void post(MixOp op, Inbox inbox) throws IOException {
        int id = inbox.message().getInt(Rings.PAIR);
        own(holdings.pairs.get(id), "queue pair", id)
                .post(op, inbox.memory, inbox.message().position());
    }

    private void onConnection(MixOp op, ByteBuffer request) throws IOException {
        Mcm content = Mcm.decode(request.slice(32, Mcm.BYTES));
        Connection connection = client.connections.get(request.getInt(24));
        // The connection may have just ended, and then its last event is on the way.
        if (connection != null) {
            connection.onOperation(op, holdings.pairs.get(request.getInt(28)), content);
        }
        if (op.answerBytes > 0) {
            client.answer(Mix.answer(op, connection == null ? 0 : connection.id));
        }
    }

    private static <T> T own(@Nullable T object, String what, int id) throws DeviceException {
        if (object == null) {
            throw new DeviceException(Fault.PROTOCOL, "this client has no " + what + " " + id);
        }
        return object;
    }
}
