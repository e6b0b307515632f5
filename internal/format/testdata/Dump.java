import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Reads one .properties file a line, as hex of UTF-8, and prints its sorted pairs in the same way. */
public class Dump {
    public static void main(String[] args) throws IOException {
        HexFormat hex = HexFormat.of();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        StringBuilder out = new StringBuilder();
        for (String line; (line = in.readLine()) != null; out.append('\n')) {
            Properties properties = new Properties();
            try {
                properties.load(new StringReader(new String(hex.parseHex(line), StandardCharsets.UTF_8)));
            } catch (IllegalArgumentException malformed) {
                out.append("refused");
                continue;
            }
            TreeSet<String> pairs = new TreeSet<>();
            for (String key : properties.stringPropertyNames()) {
                pairs.add(hex.formatHex(key.getBytes(StandardCharsets.UTF_8)) + "="
                        + hex.formatHex(properties.getProperty(key).getBytes(StandardCharsets.UTF_8)));
            }
            out.append(String.join(" ", pairs));
        }
        System.out.print(out);
    }
}
