package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/** The accepting side of a reliable connection. */
final class PassiveLink extends ReliableLink {
    private final ReliableRequest request;
    private final byte[] privateData;
    private Host.@Nullable Timer deadline;

    PassiveLink(Session session, ReliableRequest request, byte[] privateData) {
        super(session, State.ACCEPTED);
        this.request = request;
        this.privateData = privateData;
    }

    @Override
    public void start() throws IOException {
        own(request.applicant().take());
        InetSocketAddress local = control().socket().localAddress();
        createPair(local);
        control().write(Wire.encode(Wire.REPLY, offer(connectPair(request.offer()), privateData), local));
        Duration patience = session.settings().get(ScmSettings.HANDSHAKE_TIMEOUT);
        deadline = session.after(patience.toNanos(), () -> {
            if (state == State.ACCEPTED) {
                session.fail(Reason.TIMED_OUT, "the peer did not confirm within " + patience.toMillis() + " ms");
            }
        });
    }

    @Override
    void onHandshakeWord(int word) throws ProtocolException {
        if (!Wire.isReady(word)) {
            throw new ProtocolException("the peer sent " + Integer.toHexString(word) + " in place of its confirmation");
        }
        cancelDeadline();
        onConnected();
    }

    @Override
    public void release() {
        cancelDeadline();
        super.release();
    }

    private void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
        }
    }
}
