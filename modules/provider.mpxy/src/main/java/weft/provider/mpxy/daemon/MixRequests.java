package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import weft.device.Access;
import weft.device.DeviceException;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.connection.ClientConnections;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.port.DaemonPorts;
import weft.provider.mpxy.queue.ClientResources;
import weft.provider.mpxy.queue.DaemonRegion;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.support.common.Failures;

/**
 * Carries out one client's operations. A request that cannot be met is refused with its cause; one that breaks the
 * protocol throws {@link ProtocolException}.
 */
record MixRequests(
        DaemonClient client,
        Config config,
        DaemonPorts ports,
        ClientResources resources,
        ClientConnections connections) {

    void serve(MixOp op, MixReader reader) throws IOException {
        ByteBuffer request = reader.message();
        int id = request.getInt(Mix.ID_AT);
        try {
            switch (op) {
                case QUERY_DEVICE -> client.answer(describePort(request));
                case QUERY_PORT -> client.answer(Mix.answer(op, reaches(request) ? 1 : 0));
                case LISTEN -> client.answer(listen(request));
                case LISTEN_FREE -> freeListener(id);
                case MR_CREATE -> client.answer(createRegion(id, request));
                case MR_FREE -> client.answer(freed(op, "region", id, resources.freeRegion(id)));
                case CQ_CREATE -> client.answer(Mix.answer(op, resources.createQueue()));
                case CQ_FREE -> client.answer(freed(op, "completion queue", id, resources.freeQueue(id)));
                case QP_CREATE -> client.answer(createPair(id, request));
                case QP_FREE -> client.answer(freePair(id));
                case LOOK_UP -> client.answer(Mix.answer(op, connections.lookUp(device(request), address(request))));
                case SEND, RECV ->
                    resources.pair(request.getInt(MixRings.PAIR)).post(op, reader.memory, request.position());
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
        DaemonPort port = ports.at(device(query), address(query).getAddress());
        return Mix.answer(MixOp.QUERY_DEVICE, port.id)
                .putInt(8, port.sendDepth())
                .putInt(12, port.receiveDepth())
                .putInt(16, port.longestMessage())
                .putInt(20, port.adapter.limits().immediateData() ? 1 : 0);
    }

    private boolean reaches(ByteBuffer query) throws IOException {
        return ports.device(device(query)).reaches(address(query).getAddress());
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
        return Mix.answer(MixOp.LISTEN, connections.listen(local, devices, request.getInt(28)));
    }

    private void freeListener(int port) throws DeviceException {
        connections.stopListening(port, () -> client.answer(Mix.answer(MixOp.LISTEN_FREE, port)));
        client.flush();
    }

    private ByteBuffer createRegion(int portId, ByteBuffer request) throws IOException {
        DaemonPort port = ports.byId(portId);
        int rights = request.getInt(16);

        Set<Access> access = EnumSet.noneOf(Access.class);
        if ((rights & Mix.REMOTE_WRITE) != 0) {
            access.add(Access.REMOTE_WRITE);
        }
        if ((rights & Mix.REMOTE_READ) != 0) {
            access.add(Access.REMOTE_READ);
        }
        DaemonRegion made =
                resources.createRegion(port, request.getLong(8), request.getInt(20), request.getLong(24), access);
        return Mix.answer(MixOp.MR_CREATE, made.id)
                .putLong(8, made.region.address())
                .putInt(16, made.region.remoteKey());
    }

    private static ByteBuffer freed(MixOp op, String what, int id, boolean freed) {
        return freed ? Mix.answer(op, id) : Mix.refusal(op, MixStatus.EAGAIN, what + " " + id + " is in use");
    }

    private ByteBuffer createPair(int portId, ByteBuffer request) throws IOException {
        int id = resources.createPair(ports.byId(portId), request.getInt(8), request.getInt(12), request.getInt(16));
        return Mix.answer(MixOp.QP_CREATE, id).putInt(8, config.get(Option.BUFFER_INLINE_THRESHOLD));
    }

    private ByteBuffer freePair(int id) throws DeviceException {
        resources.free(resources.pair(id));
        return Mix.answer(MixOp.QP_FREE, id);
    }

    private void onConnection(MixOp op, ByteBuffer request) throws IOException {
        Mcm content = Mcm.decode(request.slice(32, Mcm.BYTES));
        int id = request.getInt(24);
        boolean live = connections.onOperation(id, op, resources.findPair(request.getInt(28)), content);
        if (op.answerBytes > 0) {
            client.answer(Mix.answer(op, live ? id : 0));
        }
    }
}
