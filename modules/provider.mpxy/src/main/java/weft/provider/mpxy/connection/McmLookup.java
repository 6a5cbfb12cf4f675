package weft.provider.mpxy.connection;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import weft.device.QueuePairAddress;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.support.common.Failures;

/** Turns {@code HOST:PORT} into the address of the daemon that listens there. The client keeps the deadline. */
record McmLookup(
        McmManager manager, ClientConnections client, McmConnection connection, String device, LookupSocket socket) {

    /** Begins an outgoing connection. */
    static McmConnection start(McmManager manager, ClientConnections client, String device, InetSocketAddress remote)
            throws IOException {
        manager.ports.device(device);
        McmConnection connection = new McmConnection(manager, client, remote);
        LookupSocket socket;
        try {
            socket = new LookupSocket(manager.runtime, manager.runtime.host.connect(remote));
        } catch (IOException e) {
            connection.abort();
            throw e;
        }
        connection.own(socket);
        McmLookup lookup = new McmLookup(manager, client, connection, device, socket);
        ByteBuffer question =
                Mix.putText(LookupSocket.message(client.users), LookupSocket.NAME_AT, Mix.NAME_BYTES, device);
        socket.write(question, () -> socket.read(lookup::onAnswer, lookup::fail), lookup::fail);
        return connection;
    }

    private void onAnswer(ByteBuffer answer) throws IOException {
        int status = answer.getInt(LookupSocket.STATUS_AT);
        socket.checkUser(manager.users, client.users, answer);
        if (status == MixStatus.EPERM.code) {
            throw new FabricException(
                    Reason.ACCESS_DENIED,
                    "the peer does not allow user "
                            + Integer.toUnsignedString(client.users.own())
                            + "; add that id to its setting users (WEFT_USERS), and this daemon's user to its daemon's");
        }
        if (status != 0) {
            throw MixStatus.of(status) == MixStatus.ENODEV
                    ? new FabricException(
                            Reason.UNAVAILABLE,
                            "the listener does not serve this device; name one that both sides have")
                    : new FabricException(Reason.UNREACHABLE, "the peer's daemon cannot use its adapter; see its log");
        }
        InetSocketAddress local = socket.tcp.localAddress();
        McmExchange exchange = manager.ports.at(device, local.getAddress()).exchange();
        QueuePairAddress peer = Mcm.address(answer, LookupSocket.ADDRESS_AT);
        Mcm.End own = new Mcm.End(local.getPort(), exchange.address().number(), connection.id);
        Mcm.End other =
                new Mcm.End(socket.tcp.remoteAddress().getPort(), peer.number(), answer.getInt(LookupSocket.TICKET_AT));
        connection.onFound(exchange, new McmExchange.Key(peer, own, other), local);
    }

    private void fail(IOException cause) {
        connection.fail(MixStatus.of(Failures.reason(cause)), Failures.clause(cause));
    }
}
