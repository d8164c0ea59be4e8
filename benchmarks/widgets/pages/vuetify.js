import { createApp, reactive, ref } from "vue";
import { createVuetify } from "vuetify";
import * as components from "vuetify/components";
import "vuetify/dist/vuetify.min.css";
import { aliases, mdi } from "vuetify/iconsets/mdi-svg";
import * as shared from "./shared.js";

createApp({
  setup() {
    const it = reactive({ multiple: [...shared.FIRST_EXTRAS], checkboxes: [] });
    const towns = ref([]);
    const search = async (words) => (towns.value = await shared.findTowns(words));
    const submit = () => shared.send({ ...it, date: shared.isoDay(it.date) });
    return { ...shared, it, towns, search, submit };
  },
  template: `<v-app><v-form @submit.prevent="submit">
    <v-text-field v-model="it.text" label="Full name" />
    <v-number-input v-model="it.number" label="Plants" :min="1" :max="20" />
    <v-select v-model="it.select" label="Service" :items="SERVICES" item-title="label" />
    <v-select v-model="it.long" label="Plot" :items="PLOTS" item-title="label" />
    <v-select v-model="it.multiple" label="Extras" :items="EXTRAS" item-title="label" multiple />
    <v-autocomplete v-model="it.autocomplete" label="Town" :items="towns" item-title="label" @update:search="search" />
    <v-radio-group v-model="it.radios" label="Time"><v-radio v-for="each in TIMES" v-bind="each" /></v-radio-group>
    <fieldset><legend>Tools</legend><v-checkbox v-for="each in TOOLS" v-model="it.checkboxes" v-bind="each" /></fieldset>
    <v-switch v-model="it.switch" label="Locked gate" />
    <div><v-label>Urgency</v-label><v-rating v-model="it.rating" /></div>
    <v-slider v-model="it.slider" label="Hours" :max="10" :step="1" />
    <v-date-input v-model="it.date" label="First visit" />
    <v-btn type="submit">Book</v-btn>
  </v-form></v-app>`,
})
  .use(createVuetify({ components, icons: { defaultSet: "mdi", aliases, sets: { mdi } } }))
  .mount("#app");
