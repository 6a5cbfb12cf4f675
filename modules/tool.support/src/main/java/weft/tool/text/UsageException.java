package weft.tool.text;

/** The command line or a setting is wrong. The message is shown as one line, with exit status 2. */
public final class UsageException extends IllegalArgumentException {
    public UsageException(String message) {
        super(message);
    }
}
