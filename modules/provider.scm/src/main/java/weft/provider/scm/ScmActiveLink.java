package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/** The connecting side of a reliable connection. */
final class ScmActiveLink extends ScmLink implements ScmConnector.Owner {
    private final ScmConnector connector;
    private final byte[] privateData;

    ScmActiveLink(Session session, HandshakeLimiter limiter, InetSocketAddress remote, byte[] privateData) {
        super(session, ScmState.CONN_PENDING);
        this.privateData = privateData;
        this.connector = new ScmConnector(session.host(), session.settings(), limiter, remote, this);
    }

    @Override
    public void start() throws IOException {
        connector.start();
    }

    @Override
    public void locked(Session.Step step) {
        session.locked(step);
    }

    @Override
    public EndpointInfo request(InetSocketAddress local) throws IOException {
        createPair(local);
        state = ScmState.REP_PENDING;
        return offer(data().limits().mtu(), privateData);
    }

    @Override
    public void onRejected(byte[] peerData) {
        session.peerData(peerData);
    }

    @Override
    public void onReply(EndpointInfo reply, ControlChannel socket) throws IOException {
        own(socket);
        reply.requireMatch(session.options().kind(), session.device());
        session.peerData(reply.privateData());
        connectPair(reply);
        if (reply.isDapl()) {
            confirm();
        } else {
            // TCP may reach a peer that the device cannot, so probe now, while another device can still be tried.
            state = ScmState.PATH_PENDING;
            data().probe();
        }
        if (socket.hasLeftOver()) {
            readWords();
        }
    }

    @Override
    void onHandshakeWord(int word) throws ProtocolException {
        throw new ProtocolException("the peer sent more than its reply");
    }

    @Override
    public void pump() {
        if (state == ScmState.PATH_PENDING && !session.isOver()) {
            checkPath();
        }
        super.pump();
    }

    private void checkPath() {
        String error = data().error();
        try {
            if (error != null) {
                session.fail(Reason.UNREACHABLE, "the peer answered, but its queue pair is out of reach: " + error);
            } else if (data().confirm()) {
                confirm();
            }
        } catch (IOException e) {
            session.fail(e);
        }
    }

    private void confirm() throws IOException {
        control().write(ScmWire.READY);
        onConnected();
    }

    @Override
    public void release() {
        connector.close();
        super.release();
    }
}
