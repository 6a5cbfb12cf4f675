package weft.cli.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A path as the kernel has it: bytes, which no locale changes.
 *
 * @param text one character for each byte
 */
record RawPath(String text) {
    static final RawPath EMPTY = new RawPath("");

    static RawPath of(byte[] bytes) {
        return new RawPath(new String(bytes, ISO_8859_1));
    }

    byte[] bytes() {
        return text.getBytes(ISO_8859_1);
    }

    boolean isEmpty() {
        return text.isEmpty();
    }

    RawPath resolve(RawPath name) {
        return isEmpty() ? name : new RawPath(text + (text.endsWith("/") ? "" : "/") + name.text);
    }

    RawPath parent() {
        return new RawPath(text.substring(0, Math.max(text.lastIndexOf('/'), 0)));
    }

    RawPath name() {
        return new RawPath(text.substring(text.lastIndexOf('/') + 1));
    }

    /** Whether this is a relative path of ordinary names, which cannot lead out of a directory unless one is a link. */
    boolean isPlain() {
        for (String part : text.split("/", -1)) {
            if (part.isEmpty() || part.equals(".") || part.equals("..") || part.indexOf(0) >= 0) {
                return false;
            }
        }
        return true;
    }

    /** The path for people. */
    @Override
    public String toString() {
        return new String(bytes(), UTF_8);
    }
}
