package weft.fabric;

import java.net.InetSocketAddress;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * {@code PROVIDER[+DEVICE]://HOST:PORT}.
 *
 * @param provider the protocol, such as {@code rsocket}
 * @param device what carries it, or null to leave the choice to Weft
 * @param host a name, or an IPv4 or IPv6 literal without brackets
 * @param port 0 to 65535; 0 lets a listener pick a free one
 */
public record Address(String provider, @Nullable String device, String host, int port) {
    private static final int LAST_PORT = 65535;

    /** Checks the parts. */
    public Address {
        if (!isName(provider) || (device != null && !isName(device))) {
            throw new IllegalArgumentException("provider and device names are lower-case letters and digits");
        }
        if (!isHost(host)) {
            throw new IllegalArgumentException("the host is missing or malformed");
        }
        if (port < 0 || port > LAST_PORT) {
            throw new IllegalArgumentException("the port must be from 0 to " + LAST_PORT);
        }
    }

    /**
     * Reads an address.
     *
     * @throws IllegalArgumentException saying what is wrong with it
     */
    public static Address parse(String text) {
        try {
            return split(text.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "bad address \"" + text.replaceAll("\\p{Cntrl}", "?") + "\": " + e.getMessage()
                            + "; write PROVIDER[+DEVICE]://HOST:PORT, as in rsocket://127.0.0.1:7471",
                    e);
        }
    }

    /** The address of a socket, with its host as a literal. */
    public static Address of(String provider, @Nullable String device, InetSocketAddress socket) {
        String host = socket.isUnresolved()
                ? socket.getHostString()
                : socket.getAddress().getHostAddress();
        return new Address(provider, device, host, socket.getPort());
    }

    private static Address split(String text) {
        int schemeEnd = text.indexOf("://");
        if (schemeEnd < 0) {
            throw new IllegalArgumentException("it names no provider");
        }
        String scheme = text.substring(0, schemeEnd).toLowerCase(Locale.ROOT);
        String rest = text.substring(schemeEnd + 3);
        int colon = rest.lastIndexOf(':');
        if (colon < 0 || rest.endsWith("]")) {
            throw new IllegalArgumentException("it names no port");
        }
        String host = rest.substring(0, colon);
        if (host.startsWith("[") && host.endsWith("]")) {
            host = host.substring(1, host.length() - 1);
        } else if (host.contains(":")) {
            throw new IllegalArgumentException("an IPv6 literal needs brackets");
        }
        int plus = scheme.indexOf('+');
        return new Address(
                plus < 0 ? scheme : scheme.substring(0, plus),
                plus < 0 ? null : scheme.substring(plus + 1),
                host,
                port(rest.substring(colon + 1)));
    }

    private static int port(String text) {
        try {
            return text.startsWith("+") ? -1 : Integer.parseInt(text);
        } catch (NumberFormatException _) {
            return -1;
        }
    }

    private static boolean isName(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) {
                return false;
            }
        }
        return !name.isEmpty();
    }

    private static boolean isHost(String host) {
        for (int i = 0; i < host.length(); i++) {
            char c = host.charAt(i);
            if (!Character.isLetterOrDigit(c) && ".-_:%".indexOf(c) < 0) {
                return false;
            }
        }
        return !host.isEmpty();
    }

    /** This address with another port. */
    public Address withPort(int newPort) {
        return new Address(provider, device, host, newPort);
    }

    /** This address on another device, or on any. */
    public Address withDevice(@Nullable String newDevice) {
        return new Address(provider, newDevice, host, port);
    }

    /** The form that {@link #parse} reads. */
    @Override
    public String toString() {
        return provider + (device == null ? "" : "+" + device) + "://" + (host.contains(":") ? "[" + host + "]" : host)
                + ":" + port;
    }
}
