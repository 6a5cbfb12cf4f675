package weft.sockets.net;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;

/** What {@code new Socket()} does about SOCKS proxies, which the JDK leaves out for any implementation but its own. */
final class Socks {
    interface Attempt {
        void connectThrough(Proxy proxy) throws IOException;
    }

    private Socks() {}

    /** Connects through the proxies chosen for a peer, or returns false if the way to it is direct. */
    static boolean connect(InetSocketAddress remote, Attempt attempt) throws IOException {
        ProxySelector selector = ProxySelector.getDefault();
        if (selector == null) {
            return false;
        }
        URI uri;
        List<Proxy> proxies;
        try {
            String host = remote.getHostString();
            uri = new URI(
                    "socket",
                    (host.contains(":") ? "[" + host + "]" : host) + ":" + remote.getPort(),
                    null,
                    null,
                    null);
            proxies = selector.select(uri);
        } catch (URISyntaxException | IllegalArgumentException e) {
            throw new IOException("Failed to select a proxy", e);
        }
        IOException failure = null;
        for (Proxy proxy : proxies) {
            if (proxy == null || proxy.type() != Proxy.Type.SOCKS) {
                return false;
            }
            try {
                attempt.connectThrough(proxy);
                return true;
            } catch (SocketException e) {
                // The JDK gives a cause only when it could not reach the proxy. A proxy's refusal is final.
                if (!(e.getCause() instanceof IOException unreachable)) {
                    throw e;
                }
                selector.connectFailed(uri, proxy.address(), unreachable);
                failure = unreachable;
            }
        }
        if (failure != null) {
            throw new SocketException("Can't connect to SOCKS proxy:" + failure.getMessage());
        }
        return false;
    }
}
