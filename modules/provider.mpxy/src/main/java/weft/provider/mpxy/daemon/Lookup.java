package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import weft.device.QueuePairAddress;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.support.common.Failures;

/** Turns {@code HOST:PORT} into the address of the daemon that listens there. The client keeps the deadline. */
final class Lookup {
    private final Daemon daemon;
    private final Client client;
    private final Connection connection;
    private final String device;
    private final Line line;

    private Lookup(Daemon daemon, Client client, Connection connection, String device, Line line) {
        this.daemon = daemon;
        this.client = client;
        this.connection = connection;
        this.device = device;
        this.line = line;
    }

    /** Begins an outgoing connection. */
    static Connection start(Daemon daemon, Client client, String device, InetSocketAddress remote) throws IOException {
        daemon.ports.device(device);
        Connection connection = new Connection(daemon, client, remote);
        Line line;
        try {
            line = new Line(daemon, daemon.host.connect(remote));
        } catch (IOException e) {
            connection.abort();
            throw e;
        }
        connection.own(line);
        Lookup lookup = new Lookup(daemon, client, connection, device, line);
        ByteBuffer question = Mix.putText(Line.message(client), Line.NAME_AT, Mix.NAME_BYTES, device);
        line.write(question, () -> line.read(lookup::onAnswer, lookup::fail), lookup::fail);
        return connection;
    }

    private void onAnswer(ByteBuffer answer) throws IOException {
        int status = answer.getInt(Line.STATUS_AT);
        line.checkUser(client, answer);
        if (status == MixStatus.EPERM.code) {
            throw new FabricException(
                    Reason.ACCESS_DENIED,
                    "the peer does not allow user "
                            + Integer.toUnsignedString(client.users().own())
                            + "; add that id to its setting users (WEFT_USERS), and this daemon's user to its daemon's");
        }
        if (status != 0) {
            throw MixStatus.of(status) == MixStatus.ENODEV
                    ? new FabricException(
                            Reason.UNAVAILABLE,
                            "the listener does not serve this device; name one that both sides have")
                    : new FabricException(Reason.UNREACHABLE, "the peer's daemon cannot use its adapter; see its log");
        }
        InetSocketAddress local = line.socket.localAddress();
        Exchange exchange = daemon.ports.at(device, local.getAddress()).exchange();
        QueuePairAddress peer = Mcm.address(answer, Line.ADDRESS_AT);
        Mcm.End own = new Mcm.End(local.getPort(), exchange.address().number(), connection.id);
        Mcm.End other =
                new Mcm.End(line.socket.remoteAddress().getPort(), peer.number(), answer.getInt(Line.TICKET_AT));
        connection.onFound(exchange, new Exchange.Key(peer, own, other), local);
    }

    private void fail(IOException cause) {
        connection.fail(MixStatus.of(Failures.reason(cause)), Failures.clause(cause));
    }
}
