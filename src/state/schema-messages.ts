// What a start needs is written in zod/mini, which loads in a fraction of the time but has no messages.
import { config } from 'zod/mini';
import en from 'zod/v4/locales/en.js';

// Every extension in the process shares this setting.
if (!config().localeError) config(en());
